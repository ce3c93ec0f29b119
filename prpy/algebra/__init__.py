"""The language: what `*` does. Read in this order:

mapping    untrained and trained mappings, sinks, and the chains and stacks that they form
origin     what a trained mapping remembers of its training set, and checks in new data
calls      a function with options, and the one rule that reads every call of it
routines   the decorators `trainable`, `fixed` and `sink`
training   what happens before and after a routine's own training function
affine     the linear mapping that many routines give, whose outputs need not be computed to be summarised
decisions  from outputs to confidences and labels

They stand on `datasets/`, the left operand of `*`, and on `support/`.
"""
