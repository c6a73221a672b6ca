# d = e^(n rate)
name: exponential
rate: 0.4
