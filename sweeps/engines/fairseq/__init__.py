"""Real fairseq as the trial. This file imports nothing, since fairseq's interpreter runs it too."""
