import * as z from 'zod';
import { SERVICE_OPERATIONS } from '../client/service/installation.js';
import type { RegisterTool } from './tool.js';

export function registerServiceTool(registerTool: RegisterTool): void {
  registerTool('service', {
    description:
      'Installs, removes or inspects the login service that continues open runs and watched backlogs after a reboot.',
    input: { action: z.enum(['install', 'uninstall', 'status']) },
    run: ({ action }, { env }) => SERVICE_OPERATIONS[action](env),
  });
}
