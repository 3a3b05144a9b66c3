import type { KeyObject } from 'node:crypto';
import type { DeviceCertificate, Evidence, Receipt } from '@sublet/schemas/evidence';
import { receiptStatement } from '@sublet/schemas/mqtt/signed';
import { isSignedByAsync } from '../../pki/rules/statements.ts';
import { type Opened, openIssued } from './certificates.ts';
import type { Findings } from './findings.ts';
import { certificateName, receiptName } from './names.ts';

/** Enough to keep the thread pool busy while this thread parses the next certificates. */
const CERTIFICATES_AT_ONCE = 200;

interface Signer {
  listed: DeviceCertificate;
  receipts: Receipt[];
}

function groupBySigner({ certificates, receipts }: Evidence, findings: Findings): Signer[] {
  const signers = new Map<string, Signer>();
  for (const listed of certificates) {
    if (signers.has(listed.serial)) {
      findings.fail('certificates', certificateName(listed), 'It is in the file twice.');
    } else {
      signers.set(listed.serial, { listed, receipts: [] });
    }
  }

  // By what it is about: anyone can turn an ECDSA signature into a second, equally valid one.
  const seen = new Set<string>();
  for (const receipt of receipts) {
    const name = receiptName(receipt);
    const fail = (message: string) => findings.fail('receipts', name, message);
    const signer = signers.get(receipt.certificate);
    if (seen.has(name)) {
      fail('It is in the file twice.');
    } else if (!signer) {
      fail(`Its certificate, ${receipt.certificate}, is not in the file.`);
    } else if (signer.listed.device !== receipt.device) {
      fail(`It names another device's key: ${certificateName(signer.listed)}.`);
    } else {
      signer.receipts.push(receipt);
    }
    seen.add(name);
  }
  return [...signers.values()];
}

function keyOrFault(listed: DeviceCertificate, authority?: Opened): KeyObject | string {
  const opened = openIssued(listed.pem, listed.device, authority);
  if (typeof opened === 'string') return opened;
  const serial = opened.certificate.serialNumber.toLowerCase();
  return serial === listed.serial ? opened.key : `Its serial is really ${serial}.`;
}

/** Checks each certificate and receipt, and gives the receipts that can be relied on. */
export async function checkSignatures(
  file: Evidence,
  authority: Opened | undefined,
  findings: Findings,
): Promise<Receipt[]> {
  const signers = groupBySigner(file, findings);
  const verdicts = new Map<Receipt, boolean>();

  async function checkSigner({ listed, receipts }: Signer): Promise<void> {
    const key = keyOrFault(listed, authority);
    if (typeof key === 'string') {
      findings.fail('certificates', certificateName(listed), key);
      return;
    }
    const checks = receipts.map(async (receipt) => {
      verdicts.set(
        receipt,
        await isSignedByAsync(key, receiptStatement(receipt), receipt.signature),
      );
    });
    await Promise.all(checks);
  }

  for (let first = 0; first < signers.length; first += CERTIFICATES_AT_ONCE) {
    await Promise.all(signers.slice(first, first + CERTIFICATES_AT_ONCE).map(checkSigner));
  }

  // In the file's order, whichever thread finished first.
  for (const receipt of file.receipts.filter((one) => verdicts.get(one) === false)) {
    findings.fail('receipts', receiptName(receipt), 'The device did not sign what it says.');
  }
  return file.receipts.filter((receipt) => verdicts.get(receipt) === true);
}
