description: Bosphorus, neutral against frontal expressions
gallery: {class: N, sample: 0}
probes: {class: [E, LFAU, UFAU, CAU]}
by: class
weights: {3dlbp: 0.9, sigmoid: 0.1}
