# The k best single columns.
name: marginal
