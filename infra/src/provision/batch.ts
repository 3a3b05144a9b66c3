import { asText } from '@sublet/api/fleet/import/cells';
import { type DeviceRow, readDeviceFile, readSheet } from '@sublet/api/fleet/import/device-file';
import { columnLetter, findColumn } from '@sublet/api/fleet/import/layout';
import { ssid, wifiPassword } from '@sublet/schemas/http/connection';
import type { ImportQuery } from '@sublet/schemas/http/device-import';
import { StackError } from '../system/errors.ts';

const MAX_LISTED_FAULTS = 20;
const SSID_HEADINGS = ['wifissid', 'ssid', 'wifinetwork', 'wifiname', 'wlanssid', 'wifi'];
const PASSWORD_HEADINGS = [
  'wifipassword',
  'wifipassphrase',
  'wifipass',
  'wifikey',
  'wifipsk',
  'passphrase',
  'psk',
  'password',
];

interface Wifi {
  ssid: string;
  password: string;
}

export type Board = DeviceRow & { wifi: Wifi };

/** For rows that name none. */
export interface WifiDefaults extends Partial<Wifi> {
  /** Whether a network with no password is meant to be open. */
  allowOpen: boolean;
}

export function refuseBatch(faults: string[]): StackError {
  const more = faults.length - MAX_LISTED_FAULTS;
  const lines = [...faults.slice(0, MAX_LISTED_FAULTS), ...(more > 0 ? [`and ${more} more`] : [])];
  return new StackError(`Nothing was enrolled:\n  ${lines.join('\n  ')}`);
}

/** A fault never quotes the password. */
function wifiOf(ssidCell: string, passwordCell: string, defaults: WifiDefaults): Wifi | string {
  const [ownSsid, ownPassword] = [asText(ssidCell), asText(passwordCell)];
  if ('fault' in ownSsid) return `the SSID ${ownSsid.fault}`;
  if ('fault' in ownPassword) return `the Wi-Fi password ${ownPassword.fault}`;

  const name = ownSsid.text || defaults.ssid;
  if (name === undefined) return 'no Wi-Fi network; give --wifi-ssid, or a column "Wi-Fi SSID"';
  const isDefaultNetwork = name === (defaults.ssid ?? name);
  const password = ownPassword.text || (isDefaultNetwork ? (defaults.password ?? '') : '');
  if (password === '' && !defaults.allowOpen) {
    const ways = isDefaultNetwork ? 'SUBLET_WIFI_PASSWORD, --wifi-password-file, ' : '';
    return `no Wi-Fi password; give ${ways}a column "Wi-Fi password" or --open-network`;
  }

  const ssidFault = ssid.safeParse(name).error?.issues[0];
  if (ssidFault) return `the SSID ${ssidFault.message}`;
  const passwordFault = wifiPassword.safeParse(password).error?.issues[0];
  return passwordFault ? `the Wi-Fi password ${passwordFault.message}` : { ssid: name, password };
}

/** Reads the file as the import does, and each board's Wi-Fi too. Any fault refuses all of it. */
export async function readBatch(bytes: Buffer, query: ImportQuery, wifiDefaults: WifiDefaults) {
  const { rows, problems, columns } = await readDeviceFile(bytes, query);
  const { layout, sheet } = await readSheet(bytes, query.idColumn);
  const ssidColumn = findColumn(layout, SSID_HEADINGS);
  const passwordColumn = findColumn(layout, PASSWORD_HEADINGS);
  const cellsOf = new Map(sheet.map((row) => [row.number, row.asTyped]));

  const faults = problems.map(({ row, field, message }) => `row ${row}: ${field}: ${message}`);
  const boards: Board[] = [];
  for (const device of rows) {
    const cellIn = (column = -1) => cellsOf.get(device.row)?.[column] ?? '';
    const wifi = wifiOf(cellIn(ssidColumn), cellIn(passwordColumn), wifiDefaults);
    if (typeof wifi === 'string') faults.push(`row ${device.row}: ${wifi}`);
    else boards.push({ ...device, wifi });
  }
  if (faults.length > 0) throw refuseBatch(faults);

  const wifiLetters = [ssidColumn, passwordColumn].flatMap((column) =>
    column === undefined ? [] : columnLetter(column),
  );
  const ignored = columns.filter(({ usedAs, letter }) => !usedAs && !wifiLetters.includes(letter));
  return { boards, ignoredColumns: ignored.map(({ heading, letter }) => heading ?? letter) };
}
