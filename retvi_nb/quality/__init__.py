"""The papers' measures, which look at pictures, and how measures are held against people."""
