# Vu et al. 2021, table 6: Vietnamese-Korean, with UTagger's analysis of the Korean side in DIR/SPLIT.ko.utagger.
#   pip install '.[bert,korean,vietnamese]'
#   python -m sweeps.run search_spaces/paper/bert.yaml --data DIR
# docs/knowledge/bert.md has the commands that start the last arm from a trained Transformer.
name: paper-bert
data: {source: vi, target: ko, holdout_rows: 2000, vocab_size: 32000}  # the paper gives no vocabulary size
model: {backbone: bilstm, width: 512, layers: 2, ffn: 1024, heads: 4, dropout: 0.3}
train: {optimizer: adam, max_updates: 100000, batch_tokens: 4096, lr: 5e-4, warmup: 0.04, validations: 50}  # nor any of these
factors: {segment: true}
arms:
  baseline: {}
  utagger:
    factors: {morphemes: utagger}
  pos:
    factors: {morphemes: utagger, tags: inline}
  # The paper adds BERT and changes to a Transformer in one step. This arm tells the two apart.
  transformer:
    model: {backbone: transformer, layers: 6}
    factors: {morphemes: utagger, tags: inline}
  bert:
    model: {backbone: transformer, layers: 6}
    factors: {morphemes: utagger, tags: inline}
    bert: {model: auto}
confirm: {seeds: 5}
