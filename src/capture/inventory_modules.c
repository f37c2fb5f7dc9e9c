/* Character devices and modules. */
#include "capture/inventory.h"
