/* Finding the devices in a snapshot. */
#include "capture/inventory.h"
