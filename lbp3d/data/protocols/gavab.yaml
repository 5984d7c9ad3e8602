description: GavabDB, the first frontal view against the other eight
gallery: {view: frontal1}
probes: {}
by: view
