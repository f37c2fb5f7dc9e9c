/* What is compared with the replay. */
#include "capture/inventory.h"
