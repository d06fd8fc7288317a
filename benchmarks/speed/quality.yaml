# The budget at which the Multi30k recipe reaches the dev BLEU of fairseq's, with the same shape and dropout.
extends: ../../search_spaces/multi30k.yaml
name: quality
model: {dropout: 0.0}
train: {max_updates: 600, validations: 1}
