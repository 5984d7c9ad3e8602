# Figure 7 of the 2019 paper.
description: Bosphorus, neutral and turned scans against neutral, expressive and occluded ones
gallery:
  - {class: N, sample: 0}
  - {class: [YR, PR, CR]}
probes: {class: [N, E, LFAU, UFAU, CAU, O]}
by: class
weights: {3dlbp: 0.9, sigmoid: 0.1}
