"""A population of equations that is bred, screened and fitted in compiled code."""
