/* Notes on how the replay differs from the source. */
#include "capture/inventory.h"
