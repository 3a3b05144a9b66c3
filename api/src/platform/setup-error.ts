/** Something the person running Sublet has to put right. Shown without a stack trace. */
export class SetupError extends Error {}
