import react from '@vitejs/plugin-react';
import { defineConfig } from 'vite';

export default defineConfig({
  plugins: [react()],
  // The content security policy allows no font from a data: address.
  build: { assetsInlineLimit: 0, reportCompressedSize: false },
  server: { proxy: { '/api': { target: process.env.SUBLET_URL ?? 'http://127.0.0.1:8080' } } },
});
