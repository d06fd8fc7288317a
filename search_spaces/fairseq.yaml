# Is semnmt's Transformer as good as fairseq's, at the same shape and budget? Run `make fairseq` first.
# Runs on the built-in synthetic corpus; pass --data DIR for a real one.
name: fairseq
data: {source: en, target: vi, vocab_size: 8000}
train: {max_updates: 240, batch_tokens: 512, validations: 4, seed: 1}
arms:
  fairseq:
    engine: fairseq
    fairseq:
      arch: transformer
      share_all_embeddings: true
      encoder_layers: 2
      encoder_embed_dim: 128
      encoder_ffn_embed_dim: 256
      encoder_attention_heads: 4
      encoder_normalize_before: true
      decoder_layers: 2
      decoder_embed_dim: 128
      decoder_ffn_embed_dim: 256
      decoder_attention_heads: 4
      decoder_normalize_before: true
      criterion: label_smoothed_cross_entropy
      label_smoothing: 0.1
      optimizer: adam
      adam_betas: (0.9, 0.98)
      clip_norm: 1.0
      lr_scheduler: polynomial_decay
      warmup_updates: 48
    space:
      fairseq.lr: {low: 1e-3, high: 1e-2, log: true}
      fairseq.dropout: [0.0, 0.1]
  semnmt:
    model: {backbone: transformer, width: 128, layers: 2, ffn: 256, heads: 4}
    train: {optimizer: adam}
    space:
      train.lr: {low: 1e-3, high: 1e-2, log: true}
      model.dropout: [0.0, 0.1]
search: {trials: 3}
confirm: {seeds: 3}
