/* A build leaves a service out by defining SUBLET_WITHOUT_ and its name. */
#include "sublet/service.h"

// secrets
// sensors
// messages
extern const sublet_service sublet_mailboxes_service;
extern const sublet_service sublet_files_service;
extern const sublet_service sublet_partitions_service;
// trusted
// device_calls

const sublet_service *const sublet_image_services[] = {
    // secrets
    // sensors
    // messages
#ifndef SUBLET_WITHOUT_MAILBOXES
    &sublet_mailboxes_service,
#endif
#ifndef SUBLET_WITHOUT_FILES
    &sublet_files_service,
#endif
#ifndef SUBLET_WITHOUT_PARTITIONS
    &sublet_partitions_service,
#endif
    // trusted
    // device_calls
    NULL,
};
