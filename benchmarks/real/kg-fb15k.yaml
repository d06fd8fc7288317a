# Does Freebase help English-Spanish? Its names are English only. With D=$SEMNMT_REFERENCE_DATA:
#   python -m sweeps.run benchmarks/real/kg-fb15k.yaml --data $D/wmt-en-es \
#     --set kg.triples=$D/fb15k-237/train2id.txt --set kg.source_labels=$D/fb15k-237/entity2text.tsv
extends: kg-base.yaml
name: kg-fb15k
arms:
  constraint-and-vectors: {kg: {constraint: monolingual, vectors: true}}
