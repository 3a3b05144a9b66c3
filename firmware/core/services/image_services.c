/* A build leaves a service out by defining SUBLET_WITHOUT_ and its name. */
#include "sublet/service.h"

extern const sublet_service sublet_secrets_service;
extern const sublet_service sublet_sensors_service;
extern const sublet_service sublet_messages_service;
extern const sublet_service sublet_mailboxes_service;
extern const sublet_service sublet_files_service;
extern const sublet_service sublet_partitions_service;
extern const sublet_service sublet_trusted_service;
extern const sublet_service sublet_device_calls_service;
extern const sublet_service sublet_attestation_service;
extern const sublet_service sublet_receipts_service;

const sublet_service *const sublet_image_services[] = {
#ifndef SUBLET_WITHOUT_SECRETS
    &sublet_secrets_service,
#endif
#ifndef SUBLET_WITHOUT_SENSORS
    &sublet_sensors_service,
#endif
#ifndef SUBLET_WITHOUT_MESSAGES
    &sublet_messages_service,
#endif
#ifndef SUBLET_WITHOUT_MAILBOXES
    &sublet_mailboxes_service,
#endif
#ifndef SUBLET_WITHOUT_FILES
    &sublet_files_service,
#endif
#ifndef SUBLET_WITHOUT_PARTITIONS
    &sublet_partitions_service,
#endif
#ifndef SUBLET_WITHOUT_TRUSTED
    &sublet_trusted_service,
#endif
#ifndef SUBLET_WITHOUT_DEVICE_CALLS
    &sublet_device_calls_service,
#endif
/* Before receipts, which take what room is left in a report. */
#ifndef SUBLET_WITHOUT_ATTESTATION
    &sublet_attestation_service,
#endif
#ifndef SUBLET_WITHOUT_RECEIPTS
    &sublet_receipts_service,
#endif
    NULL,
};
