/** What a service's call answers when it fails. */
export enum Failure {
  /** The task lacks the right. */
  Denied = -1,
  NotFound = -2,
  /** Nothing came in time. */
  Nothing = -3,
  /** A queue, table or quota has no room. */
  Full = -4,
  /** The data is over a limit, or your buffer is too small for it. */
  TooLarge = -5,
  Invalid = -6,
  /** The device's image lacks the service, or the hardware failed. */
  Unavailable = -7,
}

/** As a timeout. Zero does not wait at all. */
export const FOR_EVER: u32 = u32.MAX_VALUE;
