# Knows the model but not the placement. With iid noise no decoder errs less.
name: bayes
