"""What similar patches say about each other. The sizes here serve restoring and training alike.

Each patch of a grid finds its matches in a pilot, which is an estimate in units of the noise.
The matches are mixed in two ways: as the ridge regression that best predicts the patch from
them, and as their plain mean. Each mix gives two planes, called companions:

    Σₖ θₖ (data − pilot)ₖ     detail that was removed with the noise, if the matches share it
    Σₖ θₖ pilotₖ − pilot      how far the matches are from the patch, all without their means
"""

PATCH, STRIDE = 8, 4  # so a patch is two by two cells of the grid
NEAREST, FARTHEST = 3, 24  # along either axis; nearer patches tell nothing that a filter does not
SHIFTS = 2 * FARTHEST + 1
# Shifts are dealt out to heats in turn, and the best winners are the matches. That spares sorting
# them all, and a prime number of heats keeps the shifts along an edge apart.
HEATS, MATCHES = 53, 16
RIDGE = 0.5 * PATCH**2
OWN_RIDGE = 1e-4  # of a patch's own energy; beside a huge edge, float32 would lose the other
COMPANIONS, LIMIT = 4, 4.0  # the planes, and their bound
