description: Bosphorus, neutral against neutral
gallery: {class: N, sample: 0}
probes: {class: N}
weights: {3dlbp: 0.4, sigmoid: 0.6}
published: {3dlbp: 98.0, sigmoid: 99.0, fusion: 99.0, VGG cosine: 99.2, Li et al.: 100}
