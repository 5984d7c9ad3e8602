# The 2019 paper blames its errors on turned scans, so this is how we read its "N vs. NN".
description: Bosphorus, neutral against expressions, poses and occlusions
gallery: {class: N, sample: 0}
probes: {class: [E, LFAU, UFAU, CAU, YR, PR, CR, O]}
by: class
weights: {3dlbp: 0.9, sigmoid: 0.1}
