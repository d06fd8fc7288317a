"""The `decode` section."""

from pydantic import Field, PositiveInt

from semnmt_core.section import Section


class DecodeSettings(Section):
    beam: int = Field(5, ge=1, le=100)
    """Hypotheses kept for each sentence; 1 is greedy search."""
    length_penalty: float = Field(1.0, ge=0, le=10)
    """Finished hypotheses are ranked by log probability over length to this power."""
    length_slack: float = Field(2.0, gt=0, le=100)
    """A translation ends by 10 tokens plus this many times the length that the training corpus predicts."""
    batch_tokens: PositiveInt | None = None
    """The most source tokens, times the beam, decoded together. By default 12,288 on a CPU and 32,768 on a GPU."""

    def for_validation(self) -> "DecodeSettings":
        """Greedy search with the default limits, so that the weights a trial keeps do not depend on this section."""
        return DecodeSettings(beam=1, batch_tokens=self.batch_tokens)
