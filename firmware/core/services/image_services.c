/* A build leaves a service out by defining SUBLET_WITHOUT_ and its name. */
#include "sublet/service.h"

// secrets
// sensors
// messages
// mailboxes
// files
// partitions
// trusted
// device_calls

const sublet_service *const sublet_image_services[] = {
    // secrets
    // sensors
    // messages
    // mailboxes
    // files
    // partitions
    // trusted
    // device_calls
    NULL,
};
