"""The numbers that decide what is searched, read and returned. A manifest stores them."""

from pydantic import BaseModel, Field

from quadtext.schema import Score


class Thresholds(BaseModel, frozen=True):
    zoom: float = Field(1, ge=0.25, le=2, description="A factor on the automatic scales.")
    candidate: float = Field(0.33, gt=0, lt=1, description="The least raw score of a quad.")
    readable: Score = Field(0, description="The calibrated score from which a quad is read.")
    heat: Score = Field(0.25, description="The heat that asks for a look at a finer scale.")
    margin: float = Field(0, ge=0, le=1, description="Heights added to each end of a crop.")
    temperature: float = Field(1, ge=0.5, le=3, description="What divides the recogniser's logits.")
    detection: Score = Field(0.4, description="`min_score` without recognition.")
    multi_scale: Score = Field(0.7, description="The same with several `scales`, which find more.")
    fused: Score = Field(0.4, description="`min_score` for a word read freely.")
    unread: Score = Field(
        0.85, description="The detection score from which a place is surely text."
    )
    lexicon: Score = Field(0.2, description="`min_score` for a word of a short lexicon.")
    proposal: Score = Field(0.4, description="`min_score` with `detector=proposals`.")
    preference: Score = Field(
        0.01, description="The share of the free reading's odds that a short lexicon's word needs."
    )
    spotting: Score = Field(0.005, description="The probability that `lexicon_mode=only` needs.")


# What `export` starts from. The class's own defaults are for folders that lack a field.
EXPORTED = Thresholds(
    candidate=0.3,
    readable=0.35,
    heat=0.07,
    margin=0.1,
    temperature=1.25,
    multi_scale=0.57,
    unread=0.7,
    preference=1e-4,
)
# A recogniser that was trained on words alone is too sure of itself.
EXPORTED_FOR_WORDS = EXPORTED.model_copy(update={"temperature": 1.4})
# The `fast` preset sees the page smaller, and reads only the likelier quads.
FAST = {"zoom": 0.7, "readable": 0.65, "heat": 0.12}
