"""What the tests of the soft measures and of their gradients share."""

import numpy as np

X, Y = [0, 1, 2], [0, 2, 2, 1]  # the worked example

_TIMES = np.arange(40.0)[:, None]
WAVES = np.sin(_TIMES * [0.3, 0.17]), np.cos(_TIMES[:31] * [0.41, 0.13])
# What tslearn 0.11's SoftDTWLossPyTorch gave for them: the value, and the gradient at x[17, 0] and at y[9, 1].
FROM_TSLEARN = [
    ("soft_dtw", {"gamma": 0.05}, 20.699464964281567, -0.17143312110830333, 0.42958357903597105),
    ("soft_dtw", {"gamma": 2, "band": 3}, -70.28049730804123, -0.4874508468587121, 0.46074821582449577),
    ("soft_dtw_divergence", {"gamma": 2}, 33.87024305257812, -0.21878852274628058, 0.5178316021757268),
    ("soft_dtw_divergence", {"gamma": 2, "band": 3}, 35.304368272373964, -0.27576674048591077, 0.4780015771200728),
]
