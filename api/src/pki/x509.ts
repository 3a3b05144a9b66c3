// The library needs the Reflect polyfill loaded before it, so it is imported only through here.
import 'reflect-metadata';

export * as x509 from '@peculiar/x509';
