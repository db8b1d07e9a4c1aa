-- Distinct pictures. An outdated one comes from version 1, which knew less of it.
CREATE TABLE IF NOT EXISTS images (id INTEGER PRIMARY KEY AUTOINCREMENT, sha256 BLOB NOT NULL UNIQUE,
    width INTEGER NOT NULL, height INTEGER NOT NULL, length INTEGER NOT NULL, traits BLOB NOT NULL,
    is_outdated INTEGER NOT NULL, history BLOB);
CREATE TABLE IF NOT EXISTS prints (image INTEGER PRIMARY KEY REFERENCES images ON DELETE CASCADE, data BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS postings (node INTEGER PRIMARY KEY, list BLOB NOT NULL);

-- Files and their parts. The first `folder_length` bytes of a path are its folder.
CREATE TABLE IF NOT EXISTS files (path BLOB, part TEXT, folder_length INTEGER NOT NULL, kind BLOB, stamp TEXT NOT NULL,
    image INTEGER REFERENCES images, problem TEXT, PRIMARY KEY (path, part)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS files_by_image ON files (image);
CREATE INDEX IF NOT EXISTS files_with_problems ON files (path, part, problem) WHERE problem IS NOT NULL;
CREATE TABLE IF NOT EXISTS roots (folder BLOB PRIMARY KEY, url TEXT NOT NULL, device INTEGER NOT NULL);

-- The pictures directly in each folder, so that counting them reads no file's row.
CREATE TABLE IF NOT EXISTS tallies (folder BLOB PRIMARY KEY, pictures INTEGER NOT NULL) WITHOUT ROWID;
-- Images that have lost a file, and may have none left.
CREATE TABLE IF NOT EXISTS bereft (image INTEGER PRIMARY KEY);
CREATE TRIGGER IF NOT EXISTS picture_added AFTER INSERT ON files WHEN new.image IS NOT NULL BEGIN
    INSERT INTO tallies VALUES (substr(new.path, 1, new.folder_length), 1)
        ON CONFLICT DO UPDATE SET pictures = pictures + 1;
END;
CREATE TRIGGER IF NOT EXISTS picture_removed AFTER DELETE ON files WHEN old.image IS NOT NULL BEGIN
    UPDATE tallies SET pictures = pictures - 1 WHERE folder = substr(old.path, 1, old.folder_length);
    DELETE FROM tallies WHERE folder = substr(old.path, 1, old.folder_length) AND pictures = 0;
    INSERT INTO bereft VALUES (old.image) ON CONFLICT DO NOTHING;
END;

-- Work that need not be repeated.
CREATE TABLE IF NOT EXISTS verdicts (a INTEGER REFERENCES images ON DELETE CASCADE,
    b INTEGER REFERENCES images ON DELETE CASCADE, matcher TEXT NOT NULL, relation BLOB NOT NULL,
    PRIMARY KEY (a, b)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS verdicts_by_b ON verdicts (b);
CREATE TABLE IF NOT EXISTS groupings (folder BLOB PRIMARY KEY, matcher TEXT NOT NULL, value BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS results (path BLOB, part TEXT, kind TEXT, state TEXT NOT NULL, value BLOB NOT NULL,
    PRIMARY KEY (path, part, kind));
