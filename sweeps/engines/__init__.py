"""What trains a trial. This file imports nothing, since fairseq's interpreter runs it too."""
