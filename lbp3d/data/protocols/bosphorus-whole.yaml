# The 2019 paper blames its errors on turned scans, so this is how we read its "N vs. A".
description: Bosphorus, neutral against every other scan
gallery: {class: N, sample: 0}
probes: {}
by: class
weights: {3dlbp: 0.9, sigmoid: 0.1}
