"""Slice handover: mobile users choose among the slices of the stations that cover them."""
