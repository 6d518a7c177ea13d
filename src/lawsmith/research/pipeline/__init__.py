"""The jobs behind the Snakemake rules."""
