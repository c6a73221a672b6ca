# Cases and controls under Hardy-Weinberg equilibrium. The default is a two-locus XOR model.
name: penetrance
penetrance: [0.05, 0.199, 0.05, 0.199, 0.05, 0.199, 0.05, 0.199, 0.05]
maf: [0.5]
noise_maf: null
