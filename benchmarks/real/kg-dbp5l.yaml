# Does DBpedia help English-Spanish? With D=$SEMNMT_REFERENCE_DATA:
#   python -m sweeps.run benchmarks/real/kg-dbp5l.yaml --data $D/wmt-en-es --set kg.triples=$D/dbp5l/en-train.tsv \
#     --set kg.source_labels=$D/dbp5l/entities.en.txt --set kg.target_labels=$D/dbp5l/entities.es.txt \
#     --set kg.links=$D/dbp5l/links.es-en.tsv
extends: kg-base.yaml
name: kg-dbp5l
# All three columns are numbers, so the file does not show their order.
kg: {columns: [head, relation, tail]}
arms:
  constraints: {kg: {constraint: both}}
  vectors: {kg: {vectors: true}}
