import { randomUUID } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { type FileHandler, startFakeFileHost } from '../fake-file-host.js';

/** Linear's file storage. Downloads need the API key, and uploads go to a signed URL on another host. */
export async function startFakeStorage(apiKey: string, getOrigin: () => string) {
  /** By URL path. A function writes the response itself. */
  const files = new Map<string, Buffer | FileHandler>();
  const pendingUploads = new Map<string, { size: number; headers: Record<string, string> }>();
  const downloads: string[] = [];
  const createPath = () => `/uploads/${randomUUID()}`;

  const uploadHost = await startFakeFileHost(async (request, response) => {
    const path = request.url?.split('?')[0] ?? '';
    const [upload, bytes] = [pendingUploads.get(path), await buffer(request)];
    const isSigned = Object.entries(upload?.headers ?? {}).every(([name, value]) => request.headers[name] === value);
    if (request.method !== 'PUT' || !isSigned || upload?.size !== bytes.length) return response.writeHead(403).end();
    files.set(path, bytes);
    response.end();
  });

  const handleDownload: FileHandler = (request, response) => {
    const path = request.url?.split('?')[0] ?? '';
    const file = files.get(path);
    downloads.push(path);
    if (request.headers.authorization !== apiKey) return response.writeHead(401).end();
    if (typeof file === 'function') return file(request, response);
    return file ? response.end(file) : response.writeHead(404).end();
  };

  return {
    files,
    downloads,
    uploadHost,
    handleDownload,
    /** Returns the file's asset URL. */
    addFile(content: Buffer | FileHandler) {
      const path = createPath();
      files.set(path, content);
      return getOrigin() + path;
    },
    resolveFileUpload({ contentType, filename, size }: { contentType: string; filename: string; size: number }) {
      const path = createPath();
      const signedHeaders = {
        'content-disposition': `attachment; filename="${encodeURIComponent(filename)}"`,
        'x-goog-content-length-range': `${size},${size}`,
      };
      pendingUploads.set(path, { size, headers: { ...signedHeaders, 'content-type': contentType } });
      const headers = Object.entries(signedHeaders).map(([key, value]) => ({ key, value }));
      const uploadUrl = `${uploadHost.url}${path}?X-Goog-Signature=signed`;
      return { success: true, uploadFile: { uploadUrl, assetUrl: getOrigin() + path, headers } };
    },
  };
}
