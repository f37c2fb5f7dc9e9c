/* Replacing host names and serial numbers. */
#include "capture/inventory.h"
