/** The API's domains, each of which may import only those before it. */
const DOMAINS = [
  'pki',
  'platform',
  'access',
  'webhooks',
  'pricing',
  'fleet',
  'metering',
  'messages',
  'billing',
  'evidence',
  'releases',
  'secrets',
  'control',
  'programs',
  'rollouts',
  'attestation',
  'alerts',
  'operations',
];

/** What each workspace may not import. */
const OUT_OF_REACH = {
  schemas: 'api|web|infra|tests',
  api: 'web|infra|tests',
  'web/src': 'api|infra|tests',
  infra: 'web|tests',
};

/** What a rule may use to compute: ratios, address ranges and signatures. */
const COMPUTING_LIBRARIES = ['node_modules/(fraction|ipaddr)\\.js/', '^crypto$'];

const domainRules = DOMAINS.slice(0, -1).map((domain, position) => ({
  name: `${domain}-imports-no-later-domain`,
  from: { path: `^api/src/${domain}/` },
  to: { path: `^api/src/(${DOMAINS.slice(position + 1).join('|')})/` },
}));

const workspaceRules = Object.entries(OUT_OF_REACH).map(([workspace, others]) => ({
  name: `${workspace.replace('/', '-')}-imports-one-way`,
  from: { path: `^${workspace}/` },
  to: { path: `^(${others})/` },
}));

const forbidden = [
  ...workspaceRules,
  ...domainRules,
  {
    name: 'no-cycles',
    from: {},
    to: { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } },
  },
  { name: 'no-unresolved-imports', from: {}, to: { couldNotResolve: true } },
  {
    name: 'rules-are-pure',
    from: { path: '^api/src/[^/]+/rules/', pathNot: '\\.(test|fixture)\\.ts$' },
    to: {
      pathNot: ['^schemas/', '^api/src/[^/]+/rules/', ...COMPUTING_LIBRARIES],
      dependencyTypesNot: ['type-only'],
    },
  },
  {
    name: 'features-do-not-import-each-other',
    from: { path: '^web/src/features/([^/]+)/' },
    to: { path: '^web/src/features/', pathNot: '^web/src/features/$1/' },
  },
  {
    name: 'shared-web-code-imports-no-feature',
    from: { path: '^web/src/(api|ui|lib)/' },
    to: { path: '^web/src/(features|app)/' },
  },
  {
    name: 'fixtures-are-for-tests',
    from: { pathNot: '^tests/|\\.(test|fixture)\\.tsx?$' },
    to: { path: '\\.fixture\\.ts$' },
  },
];

export default {
  forbidden: forbidden.map((rule) => ({ ...rule, severity: 'error' })),
  options: {
    doNotFollow: { path: 'node_modules' },
    exclude: { path: '^(web|infra)/dist/' },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: {
      exportsFields: ['exports'],
      conditionNames: ['import', 'require', 'node', 'default', 'types'],
    },
  },
};
