# Maximum likelihood: the set with the most mutual information with the class.
name: mld
