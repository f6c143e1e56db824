"""The systems of Turnbull's survey, on arrays alone. Start from `sets.FEATURE_SETS` and `systems.SYSTEMS`.

The modules need the `classic` extra: scikit-learn and PyWavelets.
"""
