"""What the tests of slice handover share."""

from gtrl_envs.slice_handover.config import SliceHandoverConfig

ID = "gtrl/SliceHandover-v0"


def in_effect(parameters):
    """Drawn parameters, less those that would be refused as having no effect."""
    unused = SliceHandoverConfig(**parameters).unused()
    return {name: value for name, value in parameters.items() if name not in unused}
