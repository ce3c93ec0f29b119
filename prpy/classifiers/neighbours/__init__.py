"""Methods that keep the training objects, and consult the near ones. Read in this order:

knn      `knnc` and `testk`
votes    counting the neighbours' votes, and choosing k
parzen   `parzenc`, `parzendc` and `parzenm`
density  `knnm`
"""
