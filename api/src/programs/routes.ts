import { pageQuery } from '@sublet/schemas/http/common';
import {
  MAX_MODULE_BYTES,
  program,
  programPage,
  programParams,
  programQuery,
  taskProgramPage,
  uploadQuery,
} from '@sublet/schemas/http/programs';
import { getTask } from '../fleet/tasks/read.ts';
import { changeRoute, type Route, route } from '../platform/http/route.ts';
import { idParams } from '../platform/queries.ts';
import { decisionRoutes } from './decision-routes.ts';
import { grantRoutes } from './grants/routes.ts';
import { imageRoutes } from './image-routes.ts';
import { countDevices, getProgram, listPrograms, readModule } from './read.ts';
import { uploadProgram } from './upload.ts';

const tag = 'Programs';
const WASM = 'application/wasm';

export const programRoutes: Route[] = [
  route({
    name: 'listPrograms',
    tag,
    summary: 'List programs, newest first',
    method: 'get',
    path: '/programs',
    permission: 'tasks.read',
    query: programQuery,
    answer: programPage,
    handle: ({ db, actor, query }) => listPrograms(db, actor.tenantId, query),
  }),

  route({
    name: 'listTaskPrograms',
    tag,
    summary: "List a task's programs, with what its devices say of them",
    method: 'get',
    path: '/tasks/{id}/programs',
    permission: 'tasks.read',
    params: idParams,
    query: pageQuery,
    answer: taskProgramPage,
    async handle({ db, actor: { tenantId }, params, query }) {
      const task = await getTask(db, tenantId, params.id);
      return {
        ...(await listPrograms(db, tenantId, { ...query, task: task.id })),
        current: task.program === null ? null : await getProgram(db, tenantId, task.program),
        devices: await countDevices(db, task.id),
      };
    },
  }),

  route({
    name: 'getProgram',
    tag,
    summary: 'Read a program',
    method: 'get',
    path: '/programs/{id}',
    permission: 'tasks.read',
    params: programParams,
    answer: program,
    handle: ({ db, actor, params }) => getProgram(db, actor.tenantId, params.id),
  }),

  route({
    name: 'downloadModule',
    tag,
    summary: "Download a waiting or approved program's module",
    method: 'get',
    path: '/programs/{id}/module',
    permission: 'programs.upload',
    params: programParams,
    streams: WASM,
    async handle({ db, actor, params: { id }, response }) {
      const module = await readModule(db, actor.tenantId, id);
      response.attachment(`${id}.wasm`).type(WASM).send(module);
    },
  }),

  changeRoute({
    name: 'uploadProgram',
    tag,
    summary: 'Upload a WebAssembly module for a task, to wait for approval',
    method: 'post',
    path: '/tasks/{id}/programs',
    permission: 'programs.upload',
    params: idParams,
    query: uploadQuery,
    upload: { contentType: WASM, limitBytes: MAX_MODULE_BYTES },
    status: 201,
    answer: program,
    action: 'program.upload',
    announces: ['programs'],
    async handle({ db, actor, params: { id: task }, query, upload, now }) {
      const id = await uploadProgram(db, actor, { ...query, task, module: upload }, now);
      const answer = await getProgram(db, actor.tenantId, id);
      const { label, sha256, codeBytes, stackBytes, memoryBytes } = answer;
      const details = { program: id, label, sha256, codeBytes, stackBytes, memoryBytes };
      const child = answer.child === null ? {} : { child: answer.child, copies: answer.copies };
      return { subject: { type: 'task', id: task }, details: { ...details, ...child }, answer };
    },
  }),

  ...decisionRoutes,
  ...imageRoutes,
  ...grantRoutes,
];
