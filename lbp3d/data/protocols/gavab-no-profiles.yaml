description: GavabDB, the first frontal view against the six that are not profiles
gallery: {view: frontal1}
probes: {view: [frontal2, arriba, abajo, sonrisa, risa, gesto]}
by: view
