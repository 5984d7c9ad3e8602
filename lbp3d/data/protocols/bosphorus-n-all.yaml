description: Bosphorus, neutral against all frontal, unoccluded scans
gallery: {class: N, sample: 0}
probes: {class: [N, E, LFAU, UFAU, CAU]}
by: class
weights: {3dlbp: 0.9, sigmoid: 0.1}
