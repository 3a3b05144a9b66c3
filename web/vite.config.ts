import react from '@vitejs/plugin-react';
import { defineConfig } from 'vite';

export default defineConfig({
  plugins: [react()],
  build: {
    // The content security policy allows no font from a data: address.
    assetsInlineLimit: 0,
    // React, the router and the shell load together; they compress to under a third of this.
    chunkSizeWarningLimit: 650,
    reportCompressedSize: false,
  },
  server: { proxy: { '/api': { target: process.env.SUBLET_URL ?? 'http://127.0.0.1:8080' } } },
});
