"""Methods that keep the training objects, and consult the near ones. Read in this order:

knn      `knnc` and `testk`
votes    counting the neighbours' votes, and choosing k
ties     equal objects, and equal distances
parzen   `parzenc`, `parzendc` and `parzenm`
density  `knnm`
"""
