# d = e^(n rate)
rate: 0.4
